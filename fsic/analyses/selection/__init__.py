"""Feature selection: a regression proposes columns, and the test given the others decides."""
