"""Running a recipe: its plan, step records and the job launcher."""
