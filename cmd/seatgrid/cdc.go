package main

type cdcCommand struct{}
