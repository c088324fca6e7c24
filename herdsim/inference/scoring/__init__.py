"""How well a model predicts each fix from those before it, with hidden states integrated out."""
