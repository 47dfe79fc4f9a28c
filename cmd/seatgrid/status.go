package main

type statusCommand struct{}
