# Where the replay helper is linked: far from anywhere that Linux puts a mapping.
set(replay_base 0x2a0000000000)
# Finding an object's id counts bits.
set(arch_options -mpopcnt)
