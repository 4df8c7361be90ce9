"""Commands that both play and analyse."""
