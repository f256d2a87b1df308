"""Language models for the beam searches: the protocol, and the models that are supplied."""
