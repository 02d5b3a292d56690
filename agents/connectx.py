"""Turns an exported Connect Four player into a submission for Kaggle's ConnectX.

python agents/connectx.py bot.py submission.py
"""

import argparse
from pathlib import Path

AGENT = '''

def agent(observation, configuration):
    """Return a column. Kaggle calls the last function that a submission defines."""
    board = np.reshape(observation["board"], (6, 7))
    mark = observation["mark"]
    if np.count_nonzero(board) < 2:
        BOT.reset()
    planes = np.stack([board == mark, board == 3 - mark], axis=2).astype(np.int8)
    seen = {"observation": planes, "action_mask": board[0] == 0}
    return act(seen, {}, GAME["agents"][mark - 1])
'''

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bot", type=Path, help="The file that `gymleague export` wrote.")
    parser.add_argument("submission", type=Path, help="The file to write.")
    paths = parser.parse_args()
    paths.submission.write_text(paths.bot.read_text("utf-8") + AGENT, "utf-8")
