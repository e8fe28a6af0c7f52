# Table 1 of Albalate and Suendermann, "Speech Utterance Categorisation Given One Training
# Utterance per Category", on any labelled corpus. See docs/papers.md.
#
#   make -j2 [CORPUS=file] [TEST=file] [OUT=folder] [STOPWORDS=file] [all | clean]

HERE := $(dir $(lastword $(MAKEFILE_LIST)))

DRAWS = 20
# Either may be none.
STOPWORDS = spoken
LEMMATIZE = en
# More options for cluster-terms: CLUSTER='--overlap keep --min-count 5'
CLUSTER =
SETTINGS = DRAWS STOPWORDS LEMMATIZE CLUSTER
FILE_SETTINGS = STOPWORDS

# In the order of the paper's rows.
VARIANTS = poboc.euclidean poboc.cosine fuzzy-medoids.euclidean fuzzy-medoids.cosine
RESULTS = table-1.tsv $(VARIANTS:=.tsv)
PARTS = test-classes.tsv nearest.tsv supervised.tsv

include $(HERE)../common.mk

WORDS = --stopwords $(call quote,$(STOPWORDS)) --lemmatize $(LEMMATIZE)
# Only cluster-terms knows none, which is what compare does unasked.
unless_none = $(if $(filter-out none,$2),$(call option,$1,$2))
BAGS = $(call unless_none,--stopwords,$(STOPWORDS)) $(call unless_none,--lemmatize,$(LEMMATIZE))
CLASSES = $(VARIANTS:%=$(OUT)/%.tsv)

# Only the training text is clustered, and its labels are not read.
$(CLASSES): $(OUT)/%.tsv: $(TRAINING)
	$(CALLCLASS) cluster-terms $(TRAINING) --prefix paper_ $(TEXT) $(WORDS) --to tsv \
	    --method $(subst ., --distance ,$*) $(CLUSTER) $(SAVE)

# One run, so that all get the same draws and p_value is paired. Term classes start from
# a binary bag of their own.
$P/nearest.tsv: $(TRAINING) $(TESTING) $(CLASSES)
	$(COMPARE) $(TRAINING) --test $(TESTING) --per-class 1 --draws $(DRAWS) $(BAGS) \
	    -a nearest:binary=yes $(CLASSES:%=-a nearest:term-classes=%) $(SAVE)

$P/supervised.tsv: $(TRAINING) $(TESTING)
	$(COMPARE) $(TRAINING) --test $(TESTING) -a naive-bayes $(SAVE)

$P/test-classes.tsv: $(TESTING)
	$(STATS) --table classes $(TESTING) $(SAVE)

SCORES = $P/test-classes.tsv $P/nearest.tsv $P/supervised.tsv

$(OUT)/table-1.tsv: $(CLASSES) $(SCORES)
	$(AWK) -v variants='$(VARIANTS)' 'BEGIN { \
	        n = split(variants, variant, " "); \
	        print "classifier", "features", "distance", "clusters", "labelled_rows", \
	            "accuracy", "accuracy_sd", "accuracy_low", "accuracy_high", "p_value" } \
	    $(BY_NAME) \
	    file <= n { if (!seen[file, $$at["cluster"]]++) clusters[file]++; next } \
	    file == n + 1 { if (FNR == 2) print "trivial", "", "", "", "", $$at["share"], "", "", "", ""; next } \
	    { split(FNR == 2 ? "words" : variant[FNR - 2], name, "."); \
	      sub(/:.*/, "", $$at["algorithm"]); \
	      print $$at["algorithm"], name[1], name[2], clusters[FNR - 2], $$at["size"], $$at["accuracy"], \
	          $$at["accuracy_sd"], $$at["accuracy_low"], $$at["accuracy_high"], $$at["p_value"] }' \
	    $(CLASSES) $(SCORES) $(SAVE)
