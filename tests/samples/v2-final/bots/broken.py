def act(observation, info):
    return 7
