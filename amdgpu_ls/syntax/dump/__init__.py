"""What llc and opt print between passes, read as the IR and MIR that it stands for."""
