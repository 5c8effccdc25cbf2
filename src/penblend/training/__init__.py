"""From a user's data to a saved model, whatever its engine."""
