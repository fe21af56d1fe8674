"""The LSTM's inputs: ULMFiT's tokens and vocabulary."""
