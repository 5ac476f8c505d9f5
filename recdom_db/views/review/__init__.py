"""What a programme review says and shows, section by section. `report` lays it out and draws it."""
