// SPDX-License-Identifier: GPL-2.0-only
//! Inlined code in modules, methods, iterators and closures.

mod shop {
    use std::collections::BTreeMap;

    #[inline(never)]
    pub fn serve(count: u64) -> u64 {
        let mut prices: Vec<u64> = (0..count)
            .map(|i| i.wrapping_mul(6364136223846793005) >> 40)
            .collect();
        let mut basket = BTreeMap::new();

        for price in &prices {
            *basket.entry(price % 1000).or_insert(0) += price;
        }
        prices.sort_by(|a, b| b.cmp(a));
        prices[0] + basket.values().sum::<u64>()
    }
}

fn main() {
    let count = std::env::args().count() as u64;

    println!("{}", (0..20).map(|i| shop::serve(count * 20000 + i)).sum::<u64>());
}
