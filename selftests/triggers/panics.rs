// SPDX-License-Identifier: GPL-2.0-only
// As calls.c, with a function that panics leave. panics CASE: which call is slow.
use std::{env, panic, thread, time::Duration};

fn pause() {
    thread::sleep(Duration::from_millis(env::var("SLOW_MS").unwrap().parse().unwrap()));
}

#[inline(never)]
fn handle(request: usize, is_slow: bool) -> usize {
    let text = "x".repeat(100 + request);

    if is_slow {
        pause();
    }
    assert!(request % 2 == 0, "{}", text);
    text.len()
}

fn main() {
    let slow = usize::from(env::args().any(|word| word == "panics"));

    panic::set_hook(Box::new(|_| {}));
    for request in 0..7 {
        if request == 6 {
            pause();
        }
        println!("{:?}", panic::catch_unwind(|| handle(request, request == slow)).ok());
    }
}
