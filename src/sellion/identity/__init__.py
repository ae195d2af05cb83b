"""Who a face is: recognisers, the gallery, and the decision to give a name."""
