from typing import Any

AsyncSerial: Any
AsyncSerialRX: Any
AsyncSerialTX: Any
