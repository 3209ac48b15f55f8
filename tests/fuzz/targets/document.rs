//! A document, and all that is made from it: requests, mutations, and verdicts on them.
#![no_main]

use std::sync::Arc;

use restest::checks::conformance;
use restest::mutate::violation::Mutator;
use restest::generate::{Brief, RequestSize, Generator};
use restest::settings::Settings;
use restest::wire::Writer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(api) = restest::document::parse(&restest::text::decode(bytes)) else { return };
    assert_eq!(api.operation_lines().len(), api.operations.len());
    let (api, settings) = (Arc::new(api), Arc::<Settings>::default());
    let mut rng = fastrand::Rng::with_seed(0);
    for operation in &api.operations {
        let op = operation.id;
        let mut generator = Generator::new(api.clone(), op, settings.clone(), Arc::default());
        let Ok(case) = generator.build(&Brief::invented(RequestSize::Most), &mut rng) else {
            continue;
        };
        let mut mutator = Mutator::new(api.clone(), op, settings.clone(), Arc::default());
        let writer = Writer::new(api.clone(), op, "http://api.test", &settings);
        let mutated = (0..3).filter_map(|_| mutator.mutate(&case, &mut rng));
        for request in mutated.chain([case.clone()]).filter_map(|case| writer.write(&case).ok()) {
            assert!(request.url.starts_with("http://api.test/"), "{}", request.url);
            conformance::of_request(&api, operation, &request);
        }
    }
});
