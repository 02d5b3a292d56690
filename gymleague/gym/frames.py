"""Renders a hosted game in either render mode, whether it draws pictures or text."""

from typing import Any

import numpy as np

from gymleague.gym.hosted import HostedGames

_TEXT_PICTURE_SIZE = (640, 480)


def frame_of(hosted: HostedGames, game: int, mode: str | None) -> np.ndarray | str | None:
    """Return an image for "rgb_array" or text for "ansi", at worst of the caller's observation."""
    if mode is None:
        return None
    frame: Any = None
    if mode == "ansi" and hosted.game.compiled and (rules := hosted.game.rules):
        from gymleague.games.kit.render import as_text

        frame = as_text(rules, hosted.games.positions(np.array([game]))[0, : rules.state_size])
    if frame is None:
        frame = hosted.games.render(game)
    if mode == "rgb_array" and isinstance(frame, np.ndarray):
        return frame
    if not isinstance(frame, str):
        frame = str(hosted.games.view(game, int(hosted.seats[game]))[0])
    return frame if mode == "ansi" else _picture_of(frame)


def _picture_of(text: str) -> np.ndarray:
    import pygame

    pygame.font.init()
    page = pygame.Surface(_TEXT_PICTURE_SIZE)  # One size throughout, as videos need.
    page.fill("white")
    page.blit(pygame.font.Font(None, 24).render(text, True, "black"), (8, 8))
    return pygame.surfarray.array3d(page).transpose(1, 0, 2)
