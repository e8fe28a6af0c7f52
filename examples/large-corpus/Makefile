# The experiments of Evanini, Suendermann and Pieraccini, "Call Classification for Automated
# Troubleshooting on Large Corpora", on any labelled corpus. See docs/papers.md.
#
#   make -j2 [CORPUS=file] [TEST=file] [OUT=folder] [all | tables | figures | clean]

HERE := $(dir $(lastword $(MAKEFILE_LIST)))

# Sizes beyond the corpus are left out.
SIZES = 100,200,500,1000,2000,5000,10000,20000,50000,100000
BOOST_SIZES = 200,1000,10000
# The most rounds for naive Bayes, and the exact number for the dearer classifiers.
BAYES_ROUNDS = 550
ROUNDS = 10
# The tree's terms: how many, and by which ranking.
FEATURES = 50
SELECT = chi2
FOLDS = 10
SETTINGS = SIZES BOOST_SIZES BAYES_ROUNDS ROUNDS FEATURES SELECT FOLDS

BASES = bag-match c45 winnow maxent
TABLES = $(addsuffix .tsv,table-2 table-3 table-4 table-5 table-6 folds selection boosting \
    figure-1 figure-2 figure-3 confusion boosted-model)
FIGURES = figure-1.png figure-2.png figure-3.png confusion.png
RESULTS = $(TABLES) $(FIGURES)
PARTS = train-stats.tsv test-stats.tsv whole-stats.tsv bag-match.model maxent.model adaboost.model \
    maxent.jsonl adaboost.jsonl by-match.tsv on-split.tsv on-folds.tsv $(BASES:%=boosting-%.tsv)

include $(HERE)../common.mk

.PHONY: tables figures
tables: $(addprefix $(OUT)/,$(TABLES))
figures: $(addprefix $(OUT)/,$(FIGURES))

SPLIT_FILES = $(TRAINING) $(TESTING)
ON_TEST = $(COMPARE) $(TRAINING) --test $(TESTING)
EVALUATE = $(CALLCLASS) evaluate $(LABEL) --to tsv
SELECTED = select=$(SELECT),top=$(FEATURES)

$(addprefix $(OUT)/,$(FIGURES)): %.png: %.tsv
	$(CALLCLASS) plot --to png $< $(SAVE)

# The corpus: Tables 2 and 5, and Figure 1.

$P/train-stats.tsv: $(TRAINING)
	$(STATS) $(TRAINING) $(SAVE)

$P/test-stats.tsv: $(TESTING)
	$(STATS) $(TESTING) $(SAVE)

$P/whole-stats.tsv: $(WHOLE)
	$(STATS) $(WHOLE) $(SAVE)

STATS_FILES = $P/train-stats.tsv $P/test-stats.tsv $P/whole-stats.tsv
metrics = paste $(STATS_FILES) | $(AWK) 'NR == 1 { print "metric", "train", "test", "whole" } \
    $$1 ~ /^($1)$$/ { print $$1, $$2, $$4, $$6 }'

$(OUT)/table-2.tsv: $(STATS_FILES)
	$(call metrics,utterances|classes|words_per_utterance|.*gram_types) $(SAVE)

$(OUT)/table-5.tsv: $(STATS_FILES)
	$(call metrics,utterances|bags|ambiguous_bags) $(SAVE)

$(OUT)/figure-1.tsv: $(WHOLE)
	$(STATS) --table classes $(WHOLE) $(SAVE)

# The six classifiers: Figure 3, whose last points are Table 3. The seventh is the tree on all
# words, which the paper could not afford.

$(OUT)/figure-3.tsv: $(SPLIT_FILES)
	$(ON_TEST) --sizes $(SIZES),all -a naive-bayes -a bag-match -a c45:$(SELECTED) \
	    -a adaboost:rounds=$(BAYES_ROUNDS) -a winnow -a maxent -a c45 $(SAVE)

$(OUT)/table-3.tsv: $(OUT)/figure-3.tsv
	$(AWK) 'NR == 1 { print } $(BY_NAME) \
	    file == 1 { last = $$at["size"] } file == 2 && $$at["size"] == last' $< $< $(SAVE)

# Single predictions: Table 4, Figure 2 and the confusion matrix.

OPTIONS_adaboost = -p rounds=$(BAYES_ROUNDS)
MODELS = $P/bag-match.model $P/maxent.model $P/adaboost.model
predict = $(CALLCLASS) predict -m $P/$1.model --prefix $1_ $(TEXT)

$(MODELS): $P/%.model: $(TRAINING)
	$(CALLCLASS) train $(TRAINING) $(FIELDS) --seed $(SEED) --no-calibrate -a $* $(OPTIONS_$*) $(SAVE)

$(OUT)/boosted-model.tsv: $P/adaboost.model
	$(CALLCLASS) inspect $< $(SAVE)

$P/maxent.jsonl $P/adaboost.jsonl: $P/%.jsonl: $P/%.model $(TESTING)
	$(call predict,$*) $(TESTING) $(SAVE)

$P/by-match.tsv: $P/maxent.jsonl $P/bag-match.model
	$(call predict,bag-match) $P/maxent.jsonl | $(EVALUATE) --prefix maxent_ \
	    --by bag-match_matched --against bag-match_predicted $(SAVE)

# If no bag matched, the accuracies are empty.
$(OUT)/table-4.tsv: $P/by-match.tsv
	$(AWK) '{ cell[$$1, $$2] = $$3 } END { \
	    seen = cell["yes", "rows"]; \
	    print "metric", "value"; \
	    print "bags_seen_share", sprintf("%.4f", seen / (seen + cell["no", "rows"])); \
	    print "bag_match_accuracy_on_seen", cell["yes", "against_accuracy"]; \
	    print "maxent_accuracy_on_seen", cell["yes", "accuracy"]; \
	    print "p_value", cell["yes", "p_value"] }' $< $(SAVE)

$(OUT)/figure-2.tsv: $P/adaboost.jsonl
	$(EVALUATE) --prefix adaboost_ --table coverage $< $(SAVE)

$(OUT)/confusion.tsv: $P/maxent.jsonl
	$(EVALUATE) --prefix maxent_ --table confusion $< $(SAVE)

# Longer n-grams, on half of the training set and on all of it: Table 6.

$(OUT)/table-6.tsv: $(SPLIT_FILES) $P/train-stats.tsv
	half=$$($(AWK) '$$1 == "utterances" { print int(($$2 + 1) / 2) }' $P/train-stats.tsv) && \
	$(ON_TEST) --sizes $$half,all -a maxent:ngrams=1 -a maxent:ngrams=2 -a maxent:ngrams=3 $(SAVE)

# Folds against the stratified split. Both divide the whole corpus, even if TEST is given.

FOLDED = -a naive-bayes -a maxent

$P/on-split.tsv: $P/split-train.jsonl $P/split-test.jsonl
	$(COMPARE) $P/split-train.jsonl --test $P/split-test.jsonl $(FOLDED) $(SAVE)

$P/on-folds.tsv: $(WHOLE)
	$(COMPARE) $(WHOLE) --folds $(FOLDS) $(FOLDED) $(SAVE)

$(OUT)/folds.tsv: $P/on-split.tsv $P/on-folds.tsv
	$(AWK) 'NR == 1 { print "protocol", $$0 } FNR > 1 { print protocol, $$0 }' \
	    protocol=split $P/on-split.tsv protocol=folds $P/on-folds.tsv $(SAVE)

# Chi-square against tf-idf. The paper does not say which chi-square, so both are here.

$(OUT)/selection.tsv: $(SPLIT_FILES)
	$(ON_TEST) $(foreach by,chi2 chi2-avg tfidf,-a c45:select=$(by),top=$(FEATURES)) $(SAVE)

# Boosting the others. Each has a run of its own, so that p_value is boosted against plain.
# Every round is kept, since choosing among them would hide a loss.

SHARED_c45 = --select $(SELECT) --top $(FEATURES)
SHARED_maxent = --ngrams 2
BOOSTED = $(BASES:%=$P/boosting-%.tsv)

$(BOOSTED): $P/boosting-%.tsv: $(SPLIT_FILES)
	$(ON_TEST) --sizes $(BOOST_SIZES),all $(SHARED_$*) \
	    -a $* -a adaboost:base=$*,rounds=$(ROUNDS),keep=all $(SAVE)

$(OUT)/boosting.tsv: $(BOOSTED)
	$(AWK) 'NR == 1 || FNR > 1' $(BOOSTED) $(SAVE)
