package visible

import "crypto/rand"

// InMemory is for what a server works out for viewers. Its salt never leaves the process, so a digest that is shown confirms no guess.
var InMemory = NewDigester([]byte(rand.Text()))
