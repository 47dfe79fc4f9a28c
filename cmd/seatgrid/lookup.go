package main

type lookupCommand struct{}
