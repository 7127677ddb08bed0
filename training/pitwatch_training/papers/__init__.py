"""The parts of the four supervised papers, which a recipe combines into a standalone detector."""
