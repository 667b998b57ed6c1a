"""A player in an episode that somebody else drives: in self-play, or against `AdversaryEnv`."""
