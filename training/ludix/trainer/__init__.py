"""Self-play PPO. `loop` reads from top to bottom; `rollout` and `ppo` are its two halves."""
