"""How a visit goes from its arrival to the next: preparation, completion, checks, questions and routing."""
