"""Ways to vary an example. `chain` names them all."""
