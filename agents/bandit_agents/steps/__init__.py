"""The steps that the agents share: draw, estimate, reweigh and descend."""
