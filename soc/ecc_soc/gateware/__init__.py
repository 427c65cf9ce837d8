"""The hardware around the core: the register block, its bus adapters and the serial bridge."""
