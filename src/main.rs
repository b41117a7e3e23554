use ledgertap::arena::Allocator;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: Allocator<MiMalloc> = Allocator(MiMalloc);

fn main() -> std::process::ExitCode {
    ledgertap::cli::main()
}
