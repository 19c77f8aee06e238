"""The papers' imitation learning methods: behaviour cloning and GAIL."""
