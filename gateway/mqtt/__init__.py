"""What the gateway says over MQTT. Readings come in through `drivers`."""
