culaunch_layer(util)
