"""What happens at the edge of a pipeline's stage, in any framework: failures, checks, replays."""
