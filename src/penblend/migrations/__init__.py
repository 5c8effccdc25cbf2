"""Reading the models that earlier releases saved. Nothing else knows of their formats."""
