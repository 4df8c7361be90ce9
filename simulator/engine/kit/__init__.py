"""What bots and Python call: `simulator.api`, and the loop that asks the bots."""
