"""From a config as people write it to checked, plain data. No bot is loaded here."""
