"""Recognisers: from pixels to the odds of each class of cover. `odds` is the method of both."""
