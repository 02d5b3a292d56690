"""Turn any PettingZoo or Gymnasium game into a self-play league."""
