"""A trained model: featuriser, classifier, calibration, and their file."""
