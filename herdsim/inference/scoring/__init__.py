"""How well a model predicts each fix from those before it, with all hidden states integrated out."""
