use super::*;
use crate::checks::*;
use crate::settings::ChecksSettings;

fn bench(catalogue: FaultCatalogue) -> Bench {
    let Bench { api, .. } = Bench::new(json!({"default": {"description": ""}}));
    Bench { judge: Judge::new(catalogue.into(), api.clone(), Arc::default(), Arc::default()), api }
}

#[test]
fn a_changed_severity_reaches_the_cause() {
    let mut catalogue = FaultCatalogue::built_in();
    let kind = FaultKind::clone(catalogue.kind(INTERNAL_SERVER_ERROR).unwrap());
    catalogue.set_kind(FaultKind { severity: Severity::Warning, ..kind });
    let faults = bench(catalogue).judge("", bare(500)).faults;
    assert_eq!(faults[0].cause.kind.severity, Severity::Warning);
}

#[test]
fn an_added_check_judges_by_its_own_state() {
    #[derive(Debug)]
    struct Never(u16);

    impl ReplyCheck for Never {
        fn kind(&self) -> FaultCode {
            990
        }

        fn judge(&self, subject: &Subject, _: &ChecksSettings) -> CheckResult {
            CheckResult::broken_if(subject.status == self.0)
        }

        fn signature(&self, _: &Subject) -> Signature {
            Signature::of(format!("Answered {}", self.0))
        }
    }

    let mut catalogue = FaultCatalogue::built_in();
    let like = FaultKind::clone(catalogue.kind(SLOW_REPLY).unwrap());
    catalogue.set_kind(FaultKind { code: 990, is_set: |_| true, ..like });
    catalogue.add_check(Never(202));
    let mut bench = bench(catalogue);
    assert_eq!(bench.codes(bare(202)), [990]);
    assert!(bench.codes(bare(200)).is_empty());
}
