// SPDX-License-Identifier: GPL-2.0-only

// As calls.c, with goroutines whose stacks move. goroutines CASE: which call is slow.
package main

import (
	"fmt"
	"os"
	"runtime"
	"time"
)

var slow, _ = time.ParseDuration(os.Getenv("SLOW_MS") + "ms")

//go:noinline
func grow(depth int) int {
	var locals [64]int

	if depth == 0 {
		runtime.Gosched()
		return 0
	}
	locals[depth%64] = depth
	return grow(depth-1) + locals[depth%63]
}

// Its frame is too large for a new stack, so its prologue runs twice.
//
//go:noinline
func handle(request int, pause time.Duration) int {
	var locals [4096]int

	time.Sleep(pause / 2)
	locals[request] = grow(200)
	time.Sleep(pause / 2)
	if request == 4 {
		runtime.Goexit()
	}
	if request%2 == 1 {
		panic("odd")
	}
	return locals[request*request]
}

func serve(request int, pause time.Duration, answer chan<- any) {
	var result int

	defer func() {
		answer <- fmt.Sprint(result, recover())
	}()
	result = handle(request, pause)
}

func main() {
	var answers [7]chan any
	var pauses [7]time.Duration

	pauses[map[string]int{"returns": 0, "panics": 1, "exits": 4}[os.Args[1]]] = slow
	for request := range answers {
		if request == 6 {
			time.Sleep(slow)
		}
		answers[request] = make(chan any, 1)
		go serve(request, pauses[request], answers[request])
	}
	for _, answer := range answers {
		fmt.Println(<-answer)
	}
}
