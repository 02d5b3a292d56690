"""What a trained player thinks that each action is worth."""


def action_values(player, observation, info=None, agent=None):
    """Return each action's value in units of reward, legal or not: [A]. No move is remembered."""
    advice = player.advice(player.turn_for(observation, info or {}, agent))
    return (
        None if advice is None or (scores := advice.scores()) is None else scores[0] * advice.unit
    )
