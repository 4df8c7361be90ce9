"""What a bot's author imports."""
