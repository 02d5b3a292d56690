def act(observation, info):
    return 1
