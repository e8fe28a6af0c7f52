"""Bounds and choices that the command line states. No numpy here, so that help stays quick."""

MAX_CLASSES = 5000
MAX_NGRAMS = 5
MAX_JOBS = 4
ACCEPT, REJECT = 0.7, 0.3
SELECTIONS = ("chi2", "chi2-avg", "tfidf")
