package main

type reportCommand struct{}
