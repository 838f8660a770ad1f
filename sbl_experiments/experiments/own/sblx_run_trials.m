function [answers, spectra, seconds, failure] = sblx_run_trials (name, inputs, varies, seeds, has_spectrum)
  % Call the function NAME on each trial of a batch.
  % Where VARIES is true, an input's fourth axis is the trial. FAILURE is empty, or {message, file, line}.
  answers = spectra = cell (1, numel (seeds));
  failure = {};
  given = inputs;
  began = cputime ();
  try
    method = str2func (name);
    for trial = 1:numel (seeds)
      for index = find (varies)
        given{index} = inputs{index}(:, :, :, trial);
      end
      % Equal seeds would make uniform and normal numbers depend on each other.
      rand ("state", [seeds(trial), 1]);
      randn ("state", [seeds(trial), 2]);
      rande ("state", [seeds(trial), 3]);
      randg ("state", [seeds(trial), 4]);
      randp ("state", [seeds(trial), 5]);
      if has_spectrum
        [answers{trial}, spectra{trial}] = method (given{:});
      else
        answers{trial} = method (given{:});
      end
      if issparse (answers{trial})
        answers{trial} = full (answers{trial});
      end
    end
  catch problem
    failure = {problem.message, "", 0};
    library = fullfile (OCTAVE_HOME (), "share", "octave");
    for frame = problem.stack(:)'
      if strcmp (frame.name, mfilename ())
        break;
      elseif frame.line > 0 && ! strncmp (frame.file, library, numel (library))
        failure(2:3) = {frame.file, frame.line};
        break;
      end
    end
  end
  seconds = cputime () - began;
end
