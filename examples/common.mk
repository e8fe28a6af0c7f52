# What the papers' Makefiles share: reading and splitting the corpus, and keeping results fresh.
# Before including it, set HERE, RESULTS (names in OUT), PARTS (names in OUT/parts), SETTINGS (the
# variables that the results depend on) and, if any of those may name a file, FILE_SETTINGS.
# It keeps to what GNU Make 3.81 has.

CORPUS = $(HERE)../calls.tsv
TEST =
OUT = $(HERE)out
SEED = 0
# For CORPUS and TEST, if they need it: READ='--encoding cp1252 --columns label,text'
READ =
TEXT_COLUMN =
LABEL_COLUMN =
CALLCLASS = callclass

# 3.81 has no .SHELLFLAGS.
SHELL := /usr/bin/env bash -o pipefail
.SUFFIXES:
.PHONY: all clean

comma := ,
quote = '$(subst ','\'',$1)'
option = $(if $2,$1 $(call quote,$2))

# Ends every recipe, so that not even SIGKILL leaves a half-made target.
SAVE = >$@.tmp && mv -f $@.tmp $@

P = $(OUT)/parts
STAMP = $P/settings
WHOLE = $P/whole.jsonl
TRAINING = $P/$(if $(TEST),given,split)-train.jsonl
TESTING = $P/$(if $(TEST),given,split)-test.jsonl
PARTS += whole.jsonl given-train.jsonl given-test.jsonl split-train.jsonl split-test.jsonl
MADE = $(addprefix $(OUT)/,$(RESULTS)) $(addprefix $P/,$(PARTS))

TEXT = $(call option,--text-column,$(TEXT_COLUMN))
LABEL = $(call option,--label-column,$(LABEL_COLUMN))
# The prefix keeps a corpus's own columns, such as tokens or predicted, from being taken for ours.
FIELDS = --prefix paper_ $(TEXT) $(LABEL)
STATS = $(CALLCLASS) stats $(FIELDS) --to tsv
COMPARE = $(CALLCLASS) compare $(FIELDS) --to tsv --seed $(SEED)
# C, so that no locale puts a comma in a fraction.
AWK = LC_ALL=C awk -F '\t' -v OFS='\t'
# For tables with headers: counts the files, and makes a cell of the row $$at["name"].
BY_NAME = FNR == 1 { file++; for (i = 1; i <= NF; i++) at[$$i] = i; next }

ifneq ($(words $(OUT))$(strip $(foreach c,$(comma) : ; = % ' " * ? & |,$(findstring $c,$(OUT)))),1)
$(error OUT must name one folder, with no space or any of $(comma):;=%'"*?&| in its path)
endif
SETTINGS += CORPUS TEST SEED READ TEXT_COLUMN LABEL_COLUMN CALLCLASS
FILE_SETTINGS += CORPUS TEST
ifneq ($(filter $(abspath $(MADE)),$(abspath $(foreach v,$(FILE_SETTINGS),$($v)))),)
$(error an input is among the files that this writes; choose another OUT)
endif

all: $(addprefix $(OUT)/,$(RESULTS))

clean:
	rm -f $(STAMP) $(STAMP).tmp $(MADE) $(MADE:=.tmp)

# Times say nothing of a changed variable, or of a corpus swapped for an older file, so the stamp
# holds values and checksums. If it differs, all old results go before the new stamp is written.
DESCRIBE = { \
    printf '%s\n' $(foreach v,$(SETTINGS),$(call quote,$v=$($v))); \
    for file in $(foreach v,$(FILE_SETTINGS),$(call quote,$($v))) $(MAKEFILE_LIST); do \
        if [ -f "$$file" ]; then cksum <"$$file"; fi; \
    done; \
    $(CALLCLASS) --version; }

ifneq ($(shell $(DESCRIBE) 2>/dev/null | cmp -s - $(STAMP) && echo same),same)
.PHONY: $(STAMP)
endif

$(STAMP):
	@for file in $(call quote,$(CORPUS)) $(if $(TEST),$(call quote,$(TEST))); do \
	    [ -f "$$file" ] || { echo "$$file: not a file (seen from $$PWD)" >&2; exit 1; }; \
	done
	@mkdir -p $P && rm -f $@ $(MADE)
	@$(DESCRIBE) $(SAVE)

$(MADE): $(STAMP)

# JSONL holds whatever the other formats can. The tokens that this adds are never read.
IMPORT = $(CALLCLASS) preprocess --prefix unused_ $(TEXT) $(READ) --to jsonl --

$P/given-train.jsonl:
	$(IMPORT) $(call quote,$(CORPUS)) $(SAVE)

$P/given-test.jsonl:
	$(IMPORT) $(call quote,$(TEST)) $(SAVE)

$(WHOLE): $P/given-train.jsonl $(if $(TEST),$P/given-test.jsonl)
	cat $(filter %.jsonl,$^) $(SAVE)

# Make would run a rule with two targets twice at once, so each side has its own seeded run.
SPLIT = $(CALLCLASS) split $(WHOLE) $(LABEL) --seed $(SEED) --to jsonl

$P/split-train.jsonl: $(WHOLE)
	$(SPLIT) --test /dev/null --train - $(SAVE)

$P/split-test.jsonl: $(WHOLE)
	$(SPLIT) --train /dev/null --test - $(SAVE)
