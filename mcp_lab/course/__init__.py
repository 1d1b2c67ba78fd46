"""A learner's working folder: making it, updating it, handing it out and launching it."""
