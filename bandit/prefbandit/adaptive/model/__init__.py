"""What is assumed: utilities, choices, times and respondents, with every prior."""
