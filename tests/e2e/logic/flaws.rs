//! What can be planted in the billing API, each with the code that should find it.

macro_rules! flaws {
    ($($code:literal: $($name:ident),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flaw {
            $($($name,)+)*
            /// Only where pages are numbered. Its list has the newest first.
            PagesSkipByTheSizeAsked,
        }

        pub const FLAWS: &[(Flaw, u16)] = &[$($((Flaw::$name, $code),)+)*];
    };
}

flaws! {
    930: PagesOverlap, PagesSkip, PageTooLong, LastPartLost, TiesShuffle;
    931: TotalOfThePage, TotalIgnoresFilter, TotalCountsDeleted;
    932: FilterIgnored, FalseIgnored, UpperBoundExcluded, LastDayExcluded, FiltersOred,
        FilterLostOnLaterPages, SearchMindsCase;
    933: NumbersSortedAsText, DirectionIgnored, SortedAfterTheCut;
    934: TextTruncated, LettersLost, DecimalsLost, NumberWraps, OffsetDropped, FalseBecomesDefault,
        ZeroBecomesDefault, CannotEmpty, CannotClear, ListDisagrees;
    935: PatchResetsOthers, FieldNotUpdated, StaleRead, UpdateHitsNeighbour;
    936: OwnerSetOnCreation, GivenAwayOnCreation, BalanceSetOnUpdate;
    114: RefusedUpdateApplied, RefusedCreationKept, RefusedPaymentApplied;
    937: DeletedStillListed, DeletedStillFound, DeletedStillCounted;
    938: IfMatchIgnored, TagFrozen, VersionIgnored;
    939: KeyIgnoredOnCreation, KeyIgnoredOnPayment;
    940: DuplicateRace, TransitionRace, LostIncrement, Overpayment, ConditionRace;
    944: CapitalsPassAsNew;
    929: SearchCrossesUsers, ReferenceCrossesUsers, ActionCrossesUsers, RefusedDeletionCrossesUsers,
        KeyCrossesUsers;
    100: SameDayCrashes, ZeroCopiesCrash, PaidInFullCrashes;
}
